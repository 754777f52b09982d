// Package journal keeps the records of live pipelines, and the logs of their commands, in JetStream.
//
// All pipelines of an account share the stream HATBUS_JOURNAL, with one subject each. A record is one message or, if it
// is large, several. Each message says in its headers who wrote it, and where the latest whole snapshot begins. So a
// restart reads the last message, and from there only what it needs.
//
// # One writer
//
// Each append names the sequence that it expects the subject to have. A serve claims a pipeline by appending an epoch,
// and so the next append of any serve before it is refused.
//
// Each serve also keeps writing a pulse, under a subject of its own. Another that wants its pipelines watches that
// pulse. When it has stood still for longer than its lease, the other revokes it with a write that expects the
// same sequence. So a serve that has had a pulse acknowledged knows that no one takes over within its lease.
// No two machines compare their clocks.
package journal
