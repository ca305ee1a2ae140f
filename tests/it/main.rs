//! Tests that drive leakgauge from outside.
