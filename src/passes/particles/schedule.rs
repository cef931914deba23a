//! When an emitter's particles are born, and when they have surely ended.
//!
//! They form a queue, oldest first. The CPU only counts them, so it knows how much room they need.

use std::collections::VecDeque;

use crate::Emitter;

/// Particles that are born at even intervals.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cohort {
    pub count: u64,
    /// When the first is born.
    pub start: f64,
    pub interval: f64,
    /// 0 for the steady rate, or one more than the index of a burst.
    pub stream: u32,
    /// How many of its stream came before it.
    pub serial: u64,
}

impl Cohort {
    /// Leaves out those born at or before `time`, and returns how many they were.
    fn drop_until(&mut self, time: f64) -> u64 {
        let past = match time < self.start {
            true => 0,
            false if self.interval == 0.0 => self.count,
            false => ((((time - self.start) / self.interval) + 1.0) as u64).min(self.count),
        };
        self.count -= past;
        self.serial = self.serial.wrapping_add(past);
        self.start += past as f64 * self.interval;
        past
    }
}

#[derive(Default)]
pub(super) struct Schedule {
    pub now: f64,
    /// Bursts count from here.
    started: f64,
    /// Bursts up to this time have come.
    burst_until: Option<f64>,
    bursts: u64,
    /// The integral of the rate. A particle is born whenever it reaches a whole number.
    flow: f64,
    queue: VecDeque<Cohort>,
    length: u64,
}

/// What a step does to the queue.
pub(super) struct Turnover {
    pub ended: u64,
    pub survivors: u64,
    pub born: Vec<Cohort>,
}

impl Schedule {
    pub fn replay(&mut self) {
        (self.started, self.burst_until) = (self.now, None);
    }

    pub fn advance(&mut self, emitter: &Emitter, seconds: f64) -> Turnover {
        let mut born = Vec::from_iter(self.flow(emitter.rate.into(), seconds));
        self.now += seconds;
        let horizon = self.now - f64::from(*emitter.lifetime.end());
        self.burst(emitter, horizon, &mut born);
        born.retain_mut(|cohort| (cohort.drop_until(horizon), cohort.count > 0).1);

        let mut ended = 0;
        while let Some(oldest) = self.queue.front_mut() {
            ended += oldest.drop_until(horizon);
            if oldest.count > 0 {
                break;
            }
            self.queue.pop_front();
        }
        let survivors = self.length - ended;
        self.length = survivors + born.iter().map(|cohort| cohort.count).sum::<u64>();
        self.queue.extend(&born);
        Turnover { ended, survivors, born }
    }

    fn flow(&mut self, rate: f64, seconds: f64) -> Option<Cohort> {
        let before = self.flow;
        self.flow += rate * seconds;
        let (serial, count) = (before as u64, self.flow as u64 - before as u64);
        let start = self.now + (before.floor() + 1.0 - before) / rate;
        (count > 0).then_some(Cohort { count, start, interval: rate.recip(), stream: 0, serial })
    }

    fn burst(&mut self, emitter: &Emitter, horizon: f64, born: &mut Vec<Cohort>) {
        let after = self.burst_until.replace(self.now);
        // A replay gets other particles than the first play did.
        self.bursts += u64::from(after.is_none()) << 20;
        for (stream, burst) in (1..).zip(&emitter.bursts) {
            let (first, every) = (self.started + f64::from(burst.at), burst.every.map(f64::from));
            let times_until = |time: f64| match every {
                _ if time < first => 0,
                Some(every) => ((time - first) / every) as u64 + 1,
                None => 1,
            };
            let due = times_until(after.unwrap_or(horizon).max(horizon))..times_until(self.now);
            born.extend(due.map(|repeat| Cohort {
                count: burst.count.into(),
                start: first + repeat as f64 * every.unwrap_or(0.0),
                interval: 0.0,
                stream,
                serial: repeat.wrapping_mul(burst.count.into()).wrapping_add(self.bursts),
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Burst;

    #[test]
    fn births_do_not_depend_on_the_steps_and_the_queue_stays_short() {
        let bursts = vec![
            Burst { count: 5, at: 0.0, every: Some(0.75) },
            Burst { count: 7, at: 9.0, every: None },
        ];
        let emitter = Emitter { rate: 10.3, lifetime: 1.0..=2.0, bursts, ..Emitter::default() };
        for steps in [1, 7, 1000] {
            let mut schedule = Schedule::default();
            let mut births = VecDeque::new();
            for _ in 0..steps {
                let turnover = schedule.advance(&emitter, 10.0 / f64::from(steps));
                births.drain(..turnover.ended as usize);
                assert_eq!(births.len() as u64, turnover.survivors);
                for Cohort { count, start, interval, .. } in turnover.born {
                    births.extend((0..count).map(|index| start + index as f64 * interval));
                }
            }
            assert!(births.len() < 70, "{} are kept", births.len());
            let mut alive: Vec<_> = births.into_iter().filter(|&time| time > 8.0).collect();
            let steady = (83..=103).map(|number| f64::from(number) / 10.3);
            let repeated = [8.25, 9.0, 9.75].repeat(5);
            let mut expected: Vec<_> = steady.chain(repeated).chain([9.0; 7]).collect();
            [&mut alive, &mut expected].into_iter().for_each(|it| it.sort_by(f64::total_cmp));
            assert_eq!(alive.len(), expected.len());
            assert!(alive.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5));
        }
    }
}
