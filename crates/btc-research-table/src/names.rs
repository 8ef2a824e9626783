use std::sync::Arc;

/// Gives each distinct name a small id, in order of first appearance.
#[derive(Clone, Debug, Default)]
pub struct Names {
    ids: foldhash::HashMap<Box<str>, u32>,
    names: Vec<String>,
}

impl Names {
    /// The id of `name`, which is new if the name is.
    #[inline]
    pub fn id(&mut self, name: &str) -> u32 {
        self.find(name).unwrap_or_else(|| {
            let id = self.names.len() as u32;
            self.ids.insert(name.into(), id);
            self.names.push(name.into());
            id
        })
    }

    /// The id of `name`, if it has one.
    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        self.ids.get(name).copied()
    }

    /// The names, by id.
    pub fn as_slice(&self) -> &[String] {
        &self.names
    }

    /// The names, by id, ready to share.
    pub fn into_shared(self) -> Arc<[String]> {
        self.names.into()
    }
}
