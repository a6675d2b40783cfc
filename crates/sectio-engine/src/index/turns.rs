//! Shares refreshes between the calls of one process, and bounds how long a call waits.
//!
//! One refresh runs at a time. A call that arrives meanwhile waits for its turn, unless it can use
//! another call's result. A server's call that has waited too long gets the last commit with a
//! warning, while the update goes on in the background.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::refresh::{PendingUpdate, Refresher};
use super::{Index, RefreshedIndex, Snapshot, directory};
use crate::base::platform::heap;
use crate::base::sync::lock;
use crate::base::{Call, Error, Result, parallel};

/// How long a server waits for a build before it answers from what is done.
const MAX_WAIT: Duration = Duration::from_secs(3);
/// An update of a few files is slow only on a stalled disk or a hard PDF, and is worth a longer wait.
const FEW_FILES: usize = 100;
const MAX_WAIT_FOR_FEW: Duration = Duration::from_secs(10);
/// A scan alongside a query lacks the query's thread, so a long one runs by itself. Where the two
/// break even is an estimate.
const MOST_FILES_SCANNED_ALONGSIDE: usize = 400;
/// How often a waiting call reports progress and checks whether it was cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct RefreshTurns {
    state: Mutex<TurnState>,
    turn_ended: Condvar,
}

#[derive(Default)]
struct TurnState {
    is_running: bool,
    /// `None` before the first refresh, during one, and after one that panicked.
    refresher: Option<Refresher>,
    /// How many refreshes have started, which is also the number of the latest.
    started: u64,
    /// The number and result of the last refresh, if it succeeded.
    last_result: Option<(u64, RefreshedIndex)>,
}

/// The right to refresh. Dropping it passes that right on, also after an error or a panic.
struct RefreshTurn {
    index: Arc<Index>,
    refresher: Option<Refresher>,
    result: Option<RefreshedIndex>,
}

impl RefreshTurn {
    /// Runs one step. The refresher is put back only if the step returns, since a panic could
    /// leave it half changed.
    fn with_refresher<T>(&mut self, step: impl FnOnce(&mut Refresher, &Index) -> T) -> T {
        let mut refresher = match self.refresher.take() {
            Some(refresher) => refresher,
            None => Refresher::new(&self.index),
        };
        let value = step(&mut refresher, &self.index);
        self.refresher = Some(refresher);
        value
    }

    /// Runs the last step, and shares its result with the calls that are waiting.
    fn end_with(
        mut self,
        step: impl FnOnce(&mut Refresher, &Index) -> Result<RefreshedIndex>,
    ) -> Result<RefreshedIndex> {
        let result = self.with_refresher(step)?;
        self.result = Some(result.clone());
        Ok(result)
    }

    /// Ends a refresh whose scan found nothing to write.
    fn end_unchanged(self, scanned: PendingUpdate) -> Result<RefreshedIndex> {
        let warnings = scanned.changes.warnings;
        self.end_with(|refresher, index| Ok(refresher.finish(index, warnings)))
    }
}

impl Drop for RefreshTurn {
    fn drop(&mut self) {
        let turns = &self.index.turns;
        let mut state = lock(&turns.state);
        state.is_running = false;
        state.refresher = self.refresher.take();
        state.last_result = self.result.take().map(|result| (state.started, result));
        turns.turn_ended.notify_all();
    }
}

/// How a call's wait for its turn ended.
enum WaitOutcome {
    OwnTurn(Box<RefreshTurn>),
    /// It has an answer without one: another call's result, or a partial index.
    Answered(RefreshedIndex),
}

impl Index {
    /// Brings the index up to date with the documents.
    ///
    /// A call with a timeout gets what is done after a few seconds, while the update goes on.
    pub(crate) fn refresh(self: &Arc<Self>, call: &Call) -> Result<RefreshedIndex> {
        if let Some(join) = &self.join {
            return join.refresh(&self.documents, call);
        }
        self.documents.files().check_walkable()?;
        let arrived = Instant::now();
        let mut turn = match self.wait_for_turn(call, arrived)? {
            WaitOutcome::OwnTurn(turn) => turn,
            WaitOutcome::Answered(refreshed) => return Ok(refreshed),
        };

        let pending = turn.with_refresher(|refresher, index| refresher.scan(index, call))?;
        if !turn.with_refresher(|refresher, index| refresher.needs_update(index, &pending)) {
            return turn.end_unchanged(pending);
        }
        self.set_progress(0, pending.changes.changed.len());
        let own_call = call.clone();
        let update =
            move || turn.end_with(|refresher, index| refresher.update(index, &own_call, pending));
        if call.timeout.is_none() {
            return update();
        }
        self.run_in_background(update, call, arrived)
    }

    /// Like [`Index::refresh`], and meanwhile does `work` on the last result, since a scan mostly
    /// finds no change. The value of `work` is returned only if that result still holds.
    pub(crate) fn refresh_during<T>(
        self: &Arc<Self>,
        call: &Call,
        work: impl FnOnce(&RefreshedIndex) -> T,
    ) -> Result<(RefreshedIndex, Option<T>)> {
        let Some(last) = self.result_of_last_scan() else {
            return Ok((self.refresh(call)?, None));
        };
        let (value, unchanged) = parallel::alongside(|| work(&last), || self.confirm(call));
        let refreshed = match unchanged.flatten() {
            Some(refreshed) => refreshed,
            None => self.refresh(call)?,
        };
        if !refreshed.is_same_as(&last) {
            return Ok((refreshed, None));
        }
        Ok((refreshed, Some(value)))
    }

    /// A refresh that neither waits nor writes. `None` if it would have to, or fails.
    fn confirm(self: &Arc<Self>, call: &Call) -> Option<RefreshedIndex> {
        self.documents.files().check_walkable().ok()?;
        let state = lock(&self.turns.state);
        if state.is_running {
            return None;
        }
        let mut turn = self.take_turn(state);
        let scanned = turn.with_refresher(|refresher, index| refresher.scan(index, call));
        let pending = scanned.ok()?;
        if turn.with_refresher(|refresher, index| refresher.needs_update(index, &pending)) {
            return None;
        }
        turn.end_unchanged(pending).ok()
    }

    /// `None` if the next refresh needs no scan or a long one, or if that result is not safe to query.
    fn result_of_last_scan(&self) -> Option<RefreshedIndex> {
        let state = lock(&self.turns.state);
        let (_, last) = state.last_result.as_ref()?;
        let is_small = last.snapshot.records().len() <= MOST_FILES_SCANNED_ALONGSIDE;
        if last.watched || !is_small || !state.refresher.as_ref()?.is_current() {
            return None;
        }
        Some(RefreshedIndex {
            is_being_confirmed: true,
            ..last.clone()
        })
    }

    /// Starts on the index in the background, so that a server's first search finds it ready.
    pub fn warm_up(self: &Arc<Self>) {
        if let Some(folder) = self.folder() {
            let _ = std::thread::Builder::new().spawn(move || directory::preload(&folder));
        }
        let index = Arc::clone(self);
        let call = Call {
            timeout: Some(MAX_WAIT),
            ..Call::default()
        };
        // If this fails, the first search meets the same error and reports it.
        let _ = std::thread::Builder::new().spawn(move || {
            if let Ok(refreshed) = index.refresh(&call) {
                index.embed_in_background(refreshed.snapshot);
            }
        });
    }

    fn wait_for_turn(self: &Arc<Self>, call: &Call, arrived: Instant) -> Result<WaitOutcome> {
        let mut state = lock(&self.turns.state);
        let started_before_call = state.started;
        while state.is_running {
            let woken = self.turns.turn_ended.wait_timeout(state, POLL_INTERVAL);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
            call.check_cancelled()?;
            // Reuse a refresh that started after this call did: it has seen every change that ours
            // would. So no call waits for more than two refreshes.
            if let Some((number, result)) = &state.last_result
                && *number > started_before_call
            {
                return Ok(WaitOutcome::Answered(result.clone()));
            }
            if state.is_running {
                self.report_progress(call);
                if self.has_waited_too_long(call, arrived) {
                    drop(state);
                    return Ok(WaitOutcome::Answered(self.partial()));
                }
            }
        }
        Ok(WaitOutcome::OwnTurn(Box::new(self.take_turn(state))))
    }

    /// No refresh may be running.
    fn take_turn(self: &Arc<Self>, mut state: MutexGuard<TurnState>) -> RefreshTurn {
        state.is_running = true;
        state.started += 1;
        RefreshTurn {
            index: Arc::clone(self),
            refresher: state.refresher.take(),
            result: None,
        }
    }

    /// Runs `update` on a thread that outlives the call if the call cannot wait for it.
    fn run_in_background(
        &self,
        update: impl FnOnce() -> Result<RefreshedIndex> + Send + 'static,
        call: &Call,
        arrived: Instant,
    ) -> Result<RefreshedIndex> {
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new()
            .stack_size(parallel::STACK_BYTES)
            .spawn(move || {
                let _ = sender.send(update());
                heap::release();
            })
            .map_err(Error::internal)?;
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::internal("indexing stopped"));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            self.report_progress(call);
            if self.has_waited_too_long(call, arrived) {
                return Ok(self.partial());
            }
            call.check_cancelled()?;
        }
    }

    fn report_progress(&self, call: &Call) {
        let done = self.documents_done.load(Relaxed);
        call.report("indexing", done, self.documents_to_do.load(Relaxed));
    }

    fn has_waited_too_long(&self, call: &Call, arrived: Instant) -> bool {
        let Some(timeout) = call.timeout else {
            return false;
        };
        let is_small_update =
            self.latest().is_complete() && self.documents_to_do.load(Relaxed) <= FEW_FILES;
        let max_wait = if is_small_update {
            MAX_WAIT_FOR_FEW
        } else {
            MAX_WAIT
        };
        arrived.elapsed() > timeout.min(max_wait)
    }

    /// The last commit, without what has been hidden or forgotten since it was made.
    fn latest_shown(&self) -> Arc<Snapshot> {
        let stored = self.documents.stored_names().unwrap_or_default();
        let mut door = self.documents.files().door();
        Arc::new(self.latest().without(|record| {
            if record.kind.is_stored() {
                !stored.contains(&record.path)
            } else {
                door.hides(&record.path)
            }
        }))
    }

    /// The last commit, with a warning that says how much it lacks.
    fn partial(&self) -> RefreshedIndex {
        let snapshot = self.latest_shown();
        let pending = match snapshot.manifest.pending {
            0 => self.documents_to_do.load(Relaxed),
            pending => pending,
        };
        let warning = if pending == 0 {
            "partial: still looking for changed files; ask again shortly".into()
        } else {
            format!(
                "partial: {} files are indexed and {pending} are still to do; \
                 ask again shortly, or use grep",
                snapshot.records().len()
            )
        };
        RefreshedIndex {
            snapshot,
            pending: pending.max(1),
            faults: Vec::new(),
            warnings: vec![warning],
            in_memory: None,
            watched: false,
            is_being_confirmed: false,
        }
    }
}
