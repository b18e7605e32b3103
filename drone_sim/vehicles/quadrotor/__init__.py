"""The quadrotor: a rigid body with four rotors in an X."""
