#![no_main]

pentad_fuzz::fuzzer!(Logs);
