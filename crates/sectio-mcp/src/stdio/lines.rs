//! The transport on standard input and output: one JSON-RPC message or batch on each line.
//!
//! A thread of its own does the reading, since a pending read on a runtime's thread would keep
//! that runtime from shutting down.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{Receiver, Sender};

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::message::{self, Payload, Received};

const MAX_LINE_BYTES: usize = 16 << 20;

/// Parses each line and passes it on, until the input or the server ends.
pub fn read_all(mut input: impl BufRead, payloads: &mpsc::Sender<Payload>) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        let mut limited = input.by_ref().take(MAX_LINE_BYTES as u64 + 1);
        if limited.read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let payload = if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
            let mut whole_line = BufReader::new(line.chain(RestOfLine(&mut input)));
            let rejection = message::reject_oversized(&mut whole_line, MAX_LINE_BYTES);
            input.skip_until(b'\n')?;
            Payload::Single(rejection)
        } else if line.trim_ascii().is_empty() {
            continue;
        } else {
            message::parse(&line)
        };
        if payloads.blocking_send(payload).is_err() {
            return Ok(());
        }
    }
}

/// Reads up to the next line feed, which it leaves.
struct RestOfLine<R>(R);

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.0.fill_buf()?;
        let end = available.iter().position(|&byte| byte == b'\n');
        let count = (&available[..end.unwrap_or(available.len())]).read(buffer)?;
        self.0.consume(count);
        Ok(count)
    }
}

/// Writes each line, until the transport is dropped or nobody reads any more.
pub fn write_all(mut output: impl Write, lines: &Receiver<String>) -> io::Result<()> {
    for line in lines {
        output.write_all(line.as_bytes())?;
        output.flush()?;
    }
    Ok(())
}

/// Hands the SDK one message at a time, and answers a batch on one line.
pub struct LineTransport {
    input: mpsc::Receiver<Payload>,
    output: Sender<String>,
    /// The messages of the last line that the SDK has yet to take.
    queued: VecDeque<ClientJsonRpcMessage>,
    batches: Vec<OpenBatch>,
}

/// A batch whose replies are still being collected.
#[derive(Default)]
struct OpenBatch {
    unanswered: Vec<RequestId>,
    replies: Vec<Value>,
}

impl LineTransport {
    pub fn new(input: mpsc::Receiver<Payload>, output: Sender<String>) -> Self {
        Self {
            input,
            output,
            queued: VecDeque::new(),
            batches: Vec::new(),
        }
    }

    fn write(&self, message: &impl Serialize) -> io::Result<()> {
        let sent = self.output.send(serde_json::to_string(message)? + "\n");
        sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn accept(&mut self, payload: Payload) -> io::Result<()> {
        match payload {
            Payload::Single(Received::Valid(message)) => self.queued.push_back(*message),
            Payload::Single(Received::Rejected(reply)) => self.write(&reply)?,
            Payload::Single(Received::Ignored) => {}
            Payload::Batch(members) => self.open_batch(members),
        }
        Ok(())
    }

    fn open_batch(&mut self, members: Vec<Received>) {
        let mut batch = OpenBatch::default();
        for member in members {
            match member {
                Received::Valid(message) => {
                    if let JsonRpcMessage::Request(request) = &*message
                        && !batch.unanswered.contains(&request.id)
                    {
                        batch.unanswered.push(request.id.clone());
                    }
                    self.queued.push_back(*message);
                }
                Received::Rejected(reply) => batch.replies.push(reply),
                Received::Ignored => {}
            }
        }
        self.batches.push(batch);
    }

    /// The batch that was waiting for this request, which waits for it no longer.
    fn release(&mut self, id: &RequestId) -> Option<&mut OpenBatch> {
        let mut batches = self.batches.iter_mut();
        let batch = batches.find(|batch| batch.unanswered.contains(id))?;
        batch.unanswered.retain(|other| other != id);
        Some(batch)
    }

    fn write_finished_batches(&mut self) -> io::Result<()> {
        let is_finished = |batch: &mut OpenBatch| batch.unanswered.is_empty();
        let finished: Vec<_> = self.batches.extract_if(.., is_finished).collect();
        for batch in finished {
            // A batch of notifications gets no reply.
            if !batch.replies.is_empty() {
                self.write(&Value::Array(batch.replies))?;
            }
        }
        Ok(())
    }

    fn deliver(&mut self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        let answered = match message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
        };
        match answered.and_then(|id| self.release(id)) {
            Some(batch) => {
                batch.replies.push(json!(message));
                self.write_finished_batches()
            }
            None => self.write(message),
        }
    }
}

impl Transport<RoleServer> for LineTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.deliver(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let next = self.queued.pop_front();
            // A cancelled request gets no reply, so its batch must not wait for one.
            if let Some(id) = next.as_ref().and_then(cancelled_request) {
                self.release(id);
            }
            self.write_finished_batches().ok()?;
            if next.is_some() {
                return next;
            }
            let payload = self.input.recv().await?;
            self.accept(payload).ok()?;
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn cancelled_request(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    let JsonRpcMessage::Notification(notice) = message else {
        return None;
    };
    match &notice.notification {
        ClientNotification::CancelledNotification(notice) => notice.params.request_id.as_ref(),
        _ => None,
    }
}
