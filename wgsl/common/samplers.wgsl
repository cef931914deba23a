// The executor supplies these by name. Both clamp to the edge.
@bind var linear_sampler: sampler;
@bind var nearest_sampler: sampler;
