package net.pool

import kotlin.math.max

/** Holds slots. */
@Suppress("unused")
class Pool<T>(val size: Int) : Base() {
    val free = 1
    val busy: Int
        get() = 2

    constructor() : this(4) {
    }

    // Waits.
    suspend fun acquire(): T {
        return slots.take(max(1, 2))
    }

    companion object {
        fun create() = Pool<Int>()
    }
}

fun List<Slot>.idle() = first()

interface Opener {
    fun open()
}

enum class State {
    IDLE;

    fun `is busy`() = false
}

object Registry {
}

typealias Id = String
