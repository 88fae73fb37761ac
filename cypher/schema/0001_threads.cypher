// A thread's messages in order, so that reading its end costs the same however long it is.
CREATE INDEX graphmem_memory_thread IF NOT EXISTS FOR (m:Memory) ON (m.space, m.thread, m.recorded_at);
// Only system and developer messages have `instructs`, which names their thread.
CREATE INDEX graphmem_memory_instructs IF NOT EXISTS FOR (m:Memory) ON (m.space, m.instructs, m.recorded_at);
