"""What the public and the hidden checks share. Students get this folder, so it holds no answer."""
