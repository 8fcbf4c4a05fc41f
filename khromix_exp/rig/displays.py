"""Prints each screen's size as JSON. It is a program, as macOS tells only a main thread."""

import json

from khromix_exp.rig.systems import use_true_pixels

if __name__ == "__main__":
    use_true_pixels()
    import pyglet

    pyglet.options["shadow_window"] = False
    screens = pyglet.canvas.get_display().get_screens()
    print(json.dumps([[screen.width, screen.height] for screen in screens]))
