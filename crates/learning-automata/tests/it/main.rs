//! The automata against closed forms, published tables and their invariants.

mod invariants;
mod oracles;
mod saving;

/// Runs `$check` on one scheme of each kind.
#[macro_export]
macro_rules! each_scheme {
    ($check:ident($($argument:expr),*)) => {{
        use learning_automata::scheme::{DiscretisedLinear, FixedStructure, Linear, Pursuit};
        for (a, b) in [(0.1, 0.1), (0.9, 0.0), (0.0, 0.3), (1.0, 1.0), (0.1, 0.01), (0.0, 0.0)] {
            $check(Linear::new(a, b).unwrap(), $($argument),*);
        }
        $check(DiscretisedLinear::reward_inaction(3).unwrap(), $($argument),*);
        for pursuit in [Pursuit::continuous(0.2), Pursuit::discretised(3), Pursuit::generalised(1)] {
            $check(pursuit.unwrap().warm_up(1), $($argument),*);
        }
        for fixed in [FixedStructure::tsetlin, FixedStructure::krinsky, FixedStructure::krylov] {
            $check(fixed(2).unwrap(), $($argument),*);
        }
    }};
}
