"""The originals of pictures, sound and video, and the jobs that look at them and listen to them."""
