//! One line of the check's report.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Ok,
    /// Not fitted or not applicable.
    Skip,
    Warn,
    Fail,
}

#[derive(Debug)]
pub struct Finding {
    pub verdict: Verdict,
    subject: &'static str,
    fact: String,
    advice: Option<&'static str>,
}

impl Verdict {
    pub fn on(self, subject: &'static str, fact: impl fmt::Display) -> Finding {
        Finding { verdict: self, subject, fact: fact.to_string(), advice: None }
    }
}

impl Finding {
    pub fn advising(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.verdict {
            Verdict::Ok => "ok",
            Verdict::Skip => "-",
            Verdict::Warn => "warn",
            Verdict::Fail => "FAIL",
        };
        write!(out, "{verdict:<5} {:<11} {}", self.subject, self.fact)?;
        self.advice.map_or(Ok(()), |advice| write!(out, "\n{:18}-> {advice}", ""))
    }
}
