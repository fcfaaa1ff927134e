//! Parts that any robot can have beside its back end: a framebuffer and a string of lights.

mod ddp;
mod framebuffer;
mod slot;

use bunraku_core::Rgb;
use bunraku_core::wiring::Wiring;
use bunraku_face::Image;

use self::slot::Writer;
use crate::Error;

/// Each part has a thread of its own. When that is free it takes the newest that it has been given,
/// so a slow part skips frames, and never the last one. The default has no parts.
#[derive(Debug, Default)]
pub(crate) struct Parts {
    screen: Option<Writer<Image>>,
    lights: Option<Writer<Vec<Rgb>>>,
}

impl Parts {
    pub fn open(wiring: &Wiring) -> Result<Self, Error> {
        let mut parts = Self::default();
        if let Some(settings) = &wiring.framebuffer {
            let name = format!("the framebuffer {:?}", settings.path);
            parts.screen = Some(run(name, framebuffer::open(settings.clone()))?);
        }
        if let Some(settings) = &wiring.ddp {
            let name = format!("the lights at {:?}", settings.address);
            parts.lights = Some(run(name, ddp::open(settings))?);
        }
        Ok(parts)
    }

    pub fn show(&self, image: &Image) {
        self.screen.iter().for_each(|screen| screen.put(image));
    }

    pub fn light(&self, colours: &[Rgb]) {
        self.lights.iter().for_each(|lights| lights.put(colours));
    }
}

/// A part that cannot be opened stops the start. One that fails later is named once, and survived.
fn run<T: Send + 'static>(
    name: String,
    opened: std::io::Result<impl FnMut(&T) -> std::io::Result<()> + Send + 'static>,
) -> Result<Writer<T>, Error> {
    let mut write = opened.map_err(|cause| Error::Part { name: name.clone(), cause })?;
    let (writer, mut values) = slot::slot();
    crate::process::spawn("robot-part", move || {
        let mut is_failing = false;
        while let Some(value) = values.take() {
            let result = write(value);
            match (std::mem::replace(&mut is_failing, result.is_err()), result) {
                (false, Err(cause)) => {
                    tracing::warn!("cannot write to {name}: {cause}; the robot carries on")
                }
                (true, Ok(())) => tracing::info!("writing to {name} again"),
                _ => {}
            }
        }
    })?;
    Ok(writer)
}
