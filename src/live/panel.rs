//! The lights and the button, opened again if their pins fail.

use std::time::Duration;

use anyhow::Result;

use super::{Fault, Faults};
use crate::config::GpioConfig;
use crate::signal::{Button, Gpio, Lights, Press};

const RETRY: Duration = Duration::from_secs(2);

pub struct Panel {
    config: GpioConfig,
    gpio: Option<Gpio>,
    /// When to try to open the pins; `None` once that is settled.
    next_try: Option<Duration>,
    button: Button,
}

impl Panel {
    pub fn new(config: GpioConfig) -> Self {
        Self { config, gpio: None, next_try: Some(Duration::ZERO), button: Button::default() }
    }

    pub fn description(&self) -> Option<String> {
        self.gpio.as_ref().map(|gpio| gpio.description.clone())
    }

    pub fn update(&mut self, lights: Lights, uptime: Duration, faults: &mut Faults) -> Option<Press> {
        self.drive(lights, uptime, faults).unwrap_or_else(|error| {
            faults.raise(Fault::Lights, &format!("{error:#}"));
            (self.gpio, self.next_try) = (None, Some(uptime + RETRY));
            None
        })
    }

    fn drive(&mut self, lights: Lights, uptime: Duration, faults: &mut Faults) -> Result<Option<Press>> {
        if self.next_try.take_if(|next_try| *next_try <= uptime).is_some() {
            self.gpio = Gpio::open(&self.config)?;
            faults.clear(Fault::Lights);
        }
        let Some(gpio) = &mut self.gpio else { return Ok(None) };
        gpio.show(lights)?;
        Ok(self.button.sample(gpio.button_down()?, uptime))
    }
}
