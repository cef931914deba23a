//! Tests on a real device. Each runs once for every route that the adapter has, on a device with
//! only that feature.

mod device;
mod failures;
mod hits;
mod lifetime;
mod reference;
mod tracer;
mod validation;
mod world;
