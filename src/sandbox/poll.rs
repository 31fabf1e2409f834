//! `poll_oneoff`: sleeping, and waiting for pipes, on the call's own clock.

use std::time::Duration;

use wasmtime_wasi::p1::types::{
    Errno, Error, Event, EventFdReadwrite, Eventrwflags, Eventtype, Subclockflags, Subscription, SubscriptionU,
};
use wiggle::{GuestMemory, GuestPtr};

use super::{Descriptor, Process};

const MOST_SUBSCRIPTIONS: u32 = 4096;

enum Awaited {
    /// On the call's clock.
    Time(Duration),
    Read(Result<Descriptor, Errno>),
    Write(Result<Descriptor, Errno>),
}

impl Awaited {
    fn event(&self, userdata: u64, now: Duration) -> Option<Event> {
        let (type_, ready) = match self {
            Self::Time(time) => (Eventtype::Clock, Ok(now >= *time)),
            Self::Read(descriptor) => (Eventtype::FdRead, descriptor.as_ref().map(Descriptor::can_read)),
            Self::Write(descriptor) => (Eventtype::FdWrite, descriptor.as_ref().map(Descriptor::can_write)),
        };
        let fd_readwrite = EventFdReadwrite { nbytes: 1, flags: Eventrwflags::empty() };
        let error = ready.err().copied().unwrap_or(Errno::Success);
        (ready != Ok(false)).then_some(Event { userdata, error, type_, fd_readwrite })
    }
}

pub(super) async fn poll(
    process: &mut Process,
    memory: &mut GuestMemory<'_>,
    subscriptions: GuestPtr<Subscription>,
    events: GuestPtr<Event>,
    count: u32,
) -> Result<u32, Error> {
    if !(1..=MOST_SUBSCRIPTIONS).contains(&count) {
        return Err(Errno::Inval.into());
    }
    let began = process.call.elapsed();
    let mut awaited = Vec::new();
    let mut timeout = None;
    for subscription in subscriptions.as_array(count).iter() {
        let Subscription { userdata, u } = memory.read(subscription?)?;
        let what = match u {
            SubscriptionU::Clock(clock) => {
                let mut time = Duration::from_nanos(clock.timeout);
                if clock.flags.contains(Subclockflags::SUBSCRIPTION_CLOCK_ABSTIME) {
                    time = time.saturating_sub(process.read_clock(clock.id));
                }
                timeout = super::scheduler::earliest(timeout, Some(time));
                Awaited::Time(began.saturating_add(time))
            }
            SubscriptionU::FdRead(file) => Awaited::Read(process.descriptor(file.file_descriptor.into()).cloned()),
            SubscriptionU::FdWrite(file) => Awaited::Write(process.descriptor(file.file_descriptor.into()).cloned()),
        };
        awaited.push((userdata, what));
    }
    let process = &*process;
    let ready = || {
        let now = process.call.elapsed();
        awaited.iter().filter_map(move |(userdata, what)| what.event(*userdata, now))
    };
    process.wait(timeout, || ready().next()).await?;
    let mut written = 0;
    for event in ready() {
        memory.write(events.add(written)?, event)?;
        written += 1;
    }
    Ok(written)
}
