//! The animation process: the streamer's thread and the gRPC service.
