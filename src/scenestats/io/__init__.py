"""Reading and writing images, video, audio and arrays."""
