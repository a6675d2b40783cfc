package net.pool;

import java.util.List;
import static java.lang.Math.*;

/** Holds slots. */
@Deprecated
public class Pool<T> {
    private int size;
    static final String[] NAMES = {
        "idle",
    };

    public Pool() {
        slots = new ArrayList<>();
    }

    @Override
    public T acquire() throws Closed {
        return slots.take(new Runnable() { public void run() {} });
    }

    T acquire(int wait) { return null; }

    enum State {
        IDLE;
        boolean busy() { return false; }
    }

    record Slot(int id) {
        Slot {
        }
    }

    interface Opener { void open(); }

    @interface Traced {}
}
