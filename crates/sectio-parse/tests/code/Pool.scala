package net.pool

import scala.util.{Try, Success}

/** Holds slots. */
@deprecated
case class Pool[T](size: Int) extends Base {
  val free = 1
  def acquire(): T = {
    slots.take[T](dial())
  }
  def +(other: Pool[T]) = this
}

object Pool:
  def open(url: String): Pool[Int] =
    val size = 4
    Pool(size)

  // About Id.
  type Id = String

/** About Opener. */
trait Opener {
  def open(): Unit
}

enum State:
  case Idle

given ordering: Ordering[Slot] with
  def compare(a: Slot, b: Slot) = 0

extension (slot: Slot)
  def idle = true
