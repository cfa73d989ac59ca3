"""Executes a method's declaration on images, whole or in tiles. Every front end goes through here."""
