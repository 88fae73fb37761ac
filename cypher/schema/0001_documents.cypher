CREATE INDEX graphmem_document_source IF NOT EXISTS FOR (d:Document) ON (d.space, d.source);
