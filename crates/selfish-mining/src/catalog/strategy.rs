use crate::solve::Policy;
use crate::strategy::{
    Action, FAR_AHEAD, Forged, Honest, ModifiedSm1, Sm1, Stubborn, Undercut, View,
};
use crate::{Strategy, Time};

/// Any built-in strategy or solved policy as one type. Make one with `From`.
#[derive(Clone, Debug)]
pub struct AnyStrategy {
    pub(super) kind: Kind,
    pub(super) forged: bool,
}

macro_rules! kinds {
    ($($name:ident),*) => {
        #[derive(Clone, Debug)]
        pub(super) enum Kind {
            $($name($name)),*
        }

        $(impl From<$name> for AnyStrategy {
            fn from(strategy: $name) -> Self {
                Self { kind: Kind::$name(strategy), forged: false }
            }
        })*

        impl Strategy for AnyStrategy {
            #[inline(always)]
            fn act(&mut self, view: &View<'_>) -> Action {
                match &mut self.kind { $(Kind::$name(own) => own.act(view)),* }
            }

            fn name(&self) -> String {
                match &self.kind {
                    $(Kind::$name(own) if self.forged => Forged::new(own.clone()).name(),)*
                    $(Kind::$name(own) => own.name()),*
                }
            }

            fn start(&mut self, seed: u64) {
                match &mut self.kind { $(Kind::$name(own) => own.start(seed)),* }
            }

            #[inline]
            fn timestamp(&mut self, now: Time) -> Time {
                if self.forged { now.plus_seconds(FAR_AHEAD) } else { now }
            }

            #[inline]
            fn patience(&self) -> Option<f64> {
                match &self.kind { $(Kind::$name(own) => own.patience()),* }
            }
        }
    };
}

kinds!(Honest, Sm1, Stubborn, ModifiedSm1, Undercut, Policy);

impl AnyStrategy {
    /// With `true`, it forges its timestamps as [`Forged::new`] does.
    #[must_use]
    pub fn forged_if(self, forged: bool) -> Self {
        Self { forged, ..self }
    }

    pub(crate) fn policy(&self) -> Option<&Policy> {
        if let Kind::Policy(policy) = &self.kind { Some(policy) } else { None }
    }

    /// What a search tries beside its own finds.
    pub(crate) fn built_in(block_interval: f64) -> Vec<Self> {
        let sm1 = Stubborn::default();
        let stubborn = [sm1.lead(), sm1.equal_fork(), sm1.lead().equal_fork(), sm1.trail(1)];
        let stubborn = stubborn.into_iter().chain([sm1.lead().equal_fork().trail(1)]);
        let windows = [5.0, 60.0].map(|parts| Undercut::within(block_interval / parts));
        let undercuts = windows.into_iter().flatten().chain([Undercut::default()]);
        let plain = [Honest.into(), Sm1.into(), ModifiedSm1::published().into()];
        plain.into_iter().chain(undercuts.map(Self::from)).chain(stubborn.map(Self::from)).collect()
    }
}
