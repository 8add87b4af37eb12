//! Sharing out jobs of a few milliseconds, for which starting a pool would cost too much.

use std::sync::Mutex;

use crate::Result;

/// Does the tasks on this thread and up to `threads - 1` new ones, and gives each thread's state.
///
/// A thread sees its tasks in their order, and the error is that of the first task that fails.
pub fn spread<Task, State: Send>(
    threads: usize,
    tasks: impl Iterator<Item = Task> + Send,
    new_state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, Task) -> Result<()> + Sync,
) -> Result<Vec<State>> {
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
