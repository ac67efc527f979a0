"""What every part uses: types, checks of arguments, progress, and the results of solvers."""
