"""What every computation needs: logging, compilation, parallel tasks, memory checks and seeds."""
