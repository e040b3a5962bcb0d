"""Running student code, confined, with nothing but bounded data coming back."""
