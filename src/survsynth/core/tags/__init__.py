"""The names under which parts are saved. A tag never changes; the class that it stands for may move or be renamed."""
