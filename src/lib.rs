//! Measures whether an LLM assistant gives away the confidential parts of its system prompt.
#![allow(dead_code, unused_imports, unused_variables)]

mod call;
mod cli;
mod disclosure;
mod judge;
mod model;
mod notice;
mod probe;
mod prompt;
mod record;
mod report;
mod sanitize;
mod stats;
mod store;
mod target;
mod trial;
