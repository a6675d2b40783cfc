using System.Text;
using Id = System.Int32;

namespace Net.Pools
{
    /// <summary>Holds slots.</summary>
    [Serializable]
    public partial class Pool<T> : Base
    {
        #region State
        public int Size { get; set; }
        public int Free
        {
            get { return 1; }
        }
        #endregion

        public Pool() { }
        ~Pool() { }

#if DEBUG
        [Trace]
        public async Task<T> Acquire()
        {
            return slots.Take<T>(new Slot());
        }
#endif
        public T Acquire(int wait) => default;
        public static Pool<T> operator +(Pool<T> a, Pool<T> b) => a;
        public T this[int i] => default;
        public record Slot(int Id);
    }

    interface IOpen { void Open(); }
    enum State { Idle }
    delegate void Closed();
    struct Lease { }
}
