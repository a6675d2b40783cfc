//! Text and structure of a PDF, in two steps so that the first can run in a child process.
