defmodule Net.Pool do
  @moduledoc "Holds slots."
  alias Net.Slot
  use GenServer

  @doc """
  Waits.
  def not_a_function do
  """
  @spec acquire(pid) :: term
  def acquire(pool) when is_pid(pool) do
    Slot.take(pool) |> dial()
  end

  def acquire(_), do: nil

  # One line.
  defp empty?, do: true

  defmacro twice(x) do
    x
  end

  defimpl Inspect, for: Slot do
    def inspect(_, _), do: ""
  end

  test "waits for a slot" do
    assert true
  end
end
