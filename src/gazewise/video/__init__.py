"""Video as a stream of frames, in and out."""
