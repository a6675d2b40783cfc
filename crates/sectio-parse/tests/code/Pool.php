<?php
namespace Net\Pools;

use Net\Slot;
require_once 'net.php';

/** Holds slots. */
#[Service]
final class Pool extends Base
{
    private int $size = 4;
    const NAMES = [
        'idle',
    ];

    #[Trace]
    public function acquire(): Slot
    {
        return $this->slots->take(Slot::make(), new Lease(), dial());
    }
}

interface Opener { public function open(); }
trait Counts { }
enum State { case Idle; public function busy() {} }

if (!function_exists('dial')) {
    function dial() {
    }
}
?>
<p>function notAFunction() {}</p>
