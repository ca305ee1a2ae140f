//! The command line.
mod compare;
mod exit;
mod init;
mod sanitize;
mod score;
