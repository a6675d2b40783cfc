import Foundation

/// Holds slots.
@MainActor
public final class Pool<T>: Base {
    var size = 4
    var free: Int {
        return 1
    }

    init(size: Int) {
        self.size = size
    }

    deinit {}

    @discardableResult
    func acquire() async throws -> T {
        return slots.take(dial())
    }

    subscript(index: Int) -> T { slots[index] }

    static func == (a: Pool, b: Pool) -> Bool { true }
}

extension Pool: Equatable {
    func acquire(wait: Int) {}
}

protocol Opener {
    func open()
}

enum State {
    case idle
    func busy() {}
}

struct Slot {}

typealias Id = String
