"""Each provider fills a folder from one kind of source. None of them needs root."""
