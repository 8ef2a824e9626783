use btc_research_run::{Columns, Estimate};

pub(crate) trait WithEstimates {
    /// Adds the columns `name` and `name_error`.
    fn estimates(self, name: &str, values: impl Iterator<Item = Estimate> + Clone) -> Self;
}

impl WithEstimates for Columns {
    fn estimates(self, name: &str, values: impl Iterator<Item = Estimate> + Clone) -> Self {
        self.numbers(name, values.clone().map(|value| value.mean))
            .numbers(format!("{name}_error"), values.map(|value| value.std_error))
    }
}
