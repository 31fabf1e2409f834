//! `gradebox serve`, over real sockets. tests/clients drives it with the official clients.

mod batch;
mod client;
mod guards;
mod hosted;
mod load;
mod programs;
