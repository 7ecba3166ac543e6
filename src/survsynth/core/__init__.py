"""What every layer needs: errors, settings, files and storage."""
