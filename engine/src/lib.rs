//! Behaviour code's side: the client library and the engine process.
