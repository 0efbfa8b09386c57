"""What a body is made of, what a clip does, and how both meet the ground."""
