CREATE INDEX graphmem_frame IF NOT EXISTS FOR (f:Frame) ON (f.space, f.model);
