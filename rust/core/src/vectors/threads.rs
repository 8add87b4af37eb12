//! Sharing out jobs of a few milliseconds, for which starting a pool would cost too much.

use std::sync::{Mutex, OnceLock};

use crate::Result;
use crate::control::available_cpus;

/// Less than this is scanned in about the time that a thread takes to start and end.
const BYTES_A_THREAD: usize = 4 << 20;
/// More threads than this only queue for the memory.
const MAX_THREADS: usize = 16;

/// How many threads a pass over so many bytes can use.
pub fn threads_for(bytes: usize) -> usize {
    // Counting the CPUs reads several files, which takes as long as a small query.
    static CPUS: OnceLock<usize> = OnceLock::new();
    let wanted = (bytes / BYTES_A_THREAD).clamp(1, MAX_THREADS);
    wanted.min(*CPUS.get_or_init(available_cpus))
}

/// Does the tasks on this thread and up to `threads - 1` new ones, and gives each thread's state.
///
/// A thread sees its tasks in their order, and the error is that of the first task that fails.
pub fn spread<Task, State: Send>(
    threads: usize,
    mut tasks: impl Iterator<Item = Task> + Send,
    new_state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, Task) -> Result<()> + Sync,
) -> Result<Vec<State>> {
    if threads == 1 {
        let mut state = new_state();
        return tasks.try_for_each(|task| work(&mut state, task)).map(|()| vec![state]);
    }
    let tasks = Mutex::new(tasks.enumerate());
    let next_task = || tasks.lock().unwrap().next();
    let run = || {
        let mut state = new_state();
        while let Some((number, task)) = next_task() {
            work(&mut state, task).map_err(|error| (number, error))?;
        }
        Ok(state)
    };
    let outcomes = Mutex::new(Vec::new());
    let run_and_report = || {
        let outcome = run();
        outcomes.lock().unwrap().push(outcome);
    };
    // The scope waits for the threads' work. Joining them would also wait for their teardown.
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // The others do the share of a thread that cannot be started.
            drop(std::thread::Builder::new().spawn_scoped(scope, run_and_report));
        }
        run_and_report();
    });
    let mut outcomes = outcomes.into_inner().unwrap();
    outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|&(number, _)| number));
    outcomes.into_iter().map(|outcome| outcome.map_err(|(_, error)| error)).collect()
}

/// `0..len` in pieces of `step`.
pub fn ranges(len: usize, step: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
}
