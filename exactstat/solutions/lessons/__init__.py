"""Documents for lessons: single pages, the book, handouts, replays and dropped hypotheses."""
