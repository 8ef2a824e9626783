//! What plots and drawings share: text, size, colours and output.

use std::path::Path;

use kuva::backend::svg::SvgBackend;
use kuva::render::layout::Layout;
use kuva::render::render::{Primitive, Scene};

use crate::Error;
use crate::error::undrawable;

/// Okabe and Ito's colours, which the colour-blind can tell apart, and three of Paul Tol's.
pub(crate) const COLOURS: [&str; 10] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255",
    "#999933", "#332288",
];
pub(crate) const GREY: &str = "#808080";

/// `text` as the back end must get it to draw it literally, cut to `limit` characters.
pub(crate) fn literal(text: &str, limit: usize) -> String {
    let mut drawn = String::new();
    for character in text.chars().take(limit) {
        match character {
            // A pair of these would start a formula.
            '$' => drawn.push_str("\\$"),
            // XML cannot hold these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => drawn.push('\u{fffd}'),
            _ => drawn.push(character),
        }
    }
    if text.chars().nth(limit).is_some() {
        drawn.push('…');
    }
    drawn
}

/// The title and the size in pixels.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub title: Option<String>,
    pub size: (u32, u32),
}

impl Frame {
    pub fn checked_size(&self) -> Result<(f64, f64), Error> {
        let (width, height) = self.size;
        if ![width, height].iter().all(|side| (200..=5000).contains(side)) {
            return undrawable(format!("a side is 200 to 5,000 pixels, got {width} by {height}"));
        }
        Ok((width.into(), height.into()))
    }

    pub fn apply(&self, layout: Layout) -> Result<Layout, Error> {
        let (width, height) = self.checked_size()?;
        let layout = layout.with_width(width).with_height(height).with_title_size(15);
        Ok(match &self.title {
            Some(title) => layout.with_title(literal(title, 200)),
            None => layout,
        })
    }
}

/// A finished picture.
pub(crate) struct Picture(Scene);

impl Picture {
    /// The back end numbers clip paths by a global counter. Named after their
    /// rectangles they repeat from run to run, and still cannot clash in one page.
    pub fn new(mut scene: Scene) -> Self {
        for element in &mut scene.elements {
            if let Primitive::ClipStart { x, y, width, height, id } = element {
                let stable = format!("clip-{x:.0}-{y:.0}-{width:.0}-{height:.0}");
                for definition in &mut scene.defs {
                    *definition =
                        definition.replace(&format!("\"{id}\""), &format!("\"{stable}\""));
                }
                *id = stable;
            }
        }
        Self(scene)
    }

    /// With a view box, so that a page can scale it.
    pub fn svg(&self) -> String {
        let opening = format!("<svg viewBox=\"0 0 {} {}\" ", self.0.width, self.0.height);
        SvgBackend.render_scene(&self.0).replacen("<svg ", &opening, 1)
    }

    #[cfg(feature = "png")]
    pub fn png(&self) -> Result<Vec<u8>, Error> {
        kuva::PngBackend::new().with_scale(2.0).render_scene(&self.0).map_err(Error::Undrawable)
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let bytes = match extension.to_str() {
            Some("svg") => self.svg().into_bytes(),
            #[cfg(feature = "png")]
            Some("png") => self.png()?,
            _ => return Err(Error::UnknownFormat(path.into())),
        };
        Ok(btc_research_table::write_whole(path, |out| out.write_all(&bytes))?)
    }
}

/// The methods of a type with a `frame` and a `picture()`.
macro_rules! picture_methods {
    () => {
        /// A title above the picture.
        pub fn title(mut self, title: impl Into<String>) -> Self {
            self.frame.title = Some(title.into());
            self
        }

        /// The size in pixels, 200 to 5,000 a side. A PNG has twice as many each way.
        pub fn size(mut self, width: u32, height: u32) -> Self {
            self.frame.size = (width, height);
            self
        }

        /// The picture as an SVG document, which can also stand inside an HTML page.
        ///
        /// # Errors
        /// If the data or the settings make no picture.
        pub fn svg(&self) -> Result<String, Error> {
            Ok(self.picture()?.svg())
        }

        /// The picture as the bytes of a PNG file.
        ///
        /// # Errors
        /// If the data or the settings make no picture.
        #[cfg(feature = "png")]
        pub fn png(&self) -> Result<Vec<u8>, Error> {
            self.picture()?.png()
        }

        /// Writes SVG or PNG, as the name ends, whole or not at all.
        ///
        /// # Errors
        /// If there is no picture, the name has another ending, or the file cannot be written.
        pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<(), Error> {
            self.picture()?.save(path.as_ref())
        }
    };
}
pub(crate) use picture_methods;
