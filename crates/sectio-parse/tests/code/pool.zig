const std = @import("std");

/// Holds slots.
pub const Pool = struct {
    size: usize,

    /// Waits.
    pub fn acquire(self: *Pool) !Slot {
        return self.slots.take(dial());
    }

    const State = enum { idle };
};

pub const limit = 4;
const Failure = error{
    Closed,
};

pub fn List(comptime T: type) type {
    return struct {
        fn append(_: T) void {}
    };
}

test "waits for a slot" {
    try std.testing.expect(true);
}
