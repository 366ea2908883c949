//! A response of which some parts were checked and written beforehand.

use std::sync::{Arc, OnceLock};

use adcp_types::validation::{Document, Insert, Written};
use adcp_types::{Payload, Release};

/// One such part.
#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) latest: Written,
    earlier: OnceLock<Box<Fitted>>,
}

/// A release, a task, and the list of that task's response in which a part stands.
pub(crate) type Setting<'a> = (Release, &'static str, &'a str);

/// A part as an earlier release shows it. They form a chain, which grows without a lock.
#[derive(Debug)]
struct Fitted {
    setting: (Release, &'static str, Box<str>),
    written: Option<Written>,
    next: OnceLock<Box<Fitted>>,
}

impl Part {
    pub(crate) fn new(latest: Written) -> Self {
        let earlier = OnceLock::new();
        Self { latest, earlier }
    }

    /// What `fit` made of this part when it was first put in this setting.
    pub(crate) fn fitted(
        &self,
        (release, task, list): Setting<'_>,
        fit: impl Fn() -> Option<Written>,
    ) -> Option<&Written> {
        let mut link = &self.earlier;
        loop {
            let fitted = link.get_or_init(|| {
                Box::new(Fitted {
                    setting: (release, task, list.into()),
                    written: fit(),
                    next: OnceLock::new(),
                })
            });
            let (its_release, its_task, its_list) = &fitted.setting;
            if (*its_release, *its_task, &**its_list) == (release, task, list) {
                return fitted.written.as_ref();
            }
            link = &fitted.next;
        }
    }
}

/// The parts that stand in one field of a response.
#[derive(Debug)]
pub(crate) struct Filling {
    pub(crate) place: (usize, usize),
    pub(crate) parts: Vec<Arc<Part>>,
    pub(crate) is_list: bool,
}

/// The response is boxed and never changed, so its fields stay at the places that the fillings name.
#[derive(Debug)]
pub struct Assembly {
    pub(crate) response: Box<dyn Payload>,
    pub(crate) fillings: Vec<Filling>,
}

impl Assembly {
    pub(crate) fn to_document(&self) -> Document<'_> {
        assemble(&*self.response, &self.fillings)
    }
}

pub(crate) fn assemble<'a>(response: &'a dyn Payload, fillings: &'a [Filling]) -> Document<'a> {
    let inserts = fillings.iter().map(|filling| Insert {
        place: filling.place,
        values: filling.parts.iter().map(|part| &part.latest).collect(),
        is_list: filling.is_list,
    });
    response.to_document_with(inserts.collect())
}
