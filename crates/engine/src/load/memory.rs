//! Whether a model fits in memory, and how much is left for the cache of keys and values.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::Config;
use crate::Error;
use crate::compute::PAGE_TOKENS;
use crate::scheduler::STEP_TOKENS;

/// Room for a full batch of long replies and a few hundred remembered questions.
const MOST_TOKENS: u64 = 16_384;
/// With room for less than this, a model counts as too large.
const FEWEST_TOKENS: u64 = 1024;

/// Bytes that this process can still take, where the system tells.
pub(super) fn available() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let own_group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let this_process = ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(this_process, false, ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    // A group's free memory leaves out its file cache, which the kernel would give up.
    let groups = [own_group, system.cgroup_limits()].into_iter().flatten();
    let group_room = groups.map(|group| group.total_memory.saturating_sub(group.rss));
    group_room.chain(Some(system.available_memory()).filter(|&bytes| bytes > 0)).min()
}

/// The number of tokens that the cache may hold beside the weights.
pub(super) fn cache_tokens(
    config: &Config,
    weight_bytes: u64,
    available: Option<u64>,
) -> Result<usize, Error> {
    let f32_bytes = |sizes: &[usize]| {
        sizes.iter().fold(4, |bytes: u64, &size| bytes.saturating_mul(size as u64))
    };
    let token_bytes = f32_bytes(&[2, config.layers, config.kv_heads, config.head_size]);
    // The logits of one step or, during loading, the largest tensor before it is packed.
    let scratch = f32_bytes(&[config.vocab_size, config.hidden_size.max(STEP_TOKENS)]);
    let needed = (weight_bytes.saturating_add(scratch))
        .saturating_add(token_bytes.saturating_mul(FEWEST_TOKENS));
    let available = available.unwrap_or(u64::MAX);
    let spare = available.checked_sub(needed).ok_or(Error::TooLarge { needed, available })?;
    // Half of what is spare stays for the rest of the machine.
    let tokens = (FEWEST_TOKENS + spare / 2 / token_bytes).min(MOST_TOKENS) as usize;
    Ok(tokens - tokens % PAGE_TOKENS)
}
