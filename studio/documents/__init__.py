"""The one reader of documents, for Knowledge, attachments, tools and `--input-file`."""
