// The tables have the same names in Hubbub and in the peers, so the same statements count both.
export const SUMS = {
  likes: 'select sum(likes) as total from comment_ranks',
  targetLikes: 'select sum(all_time) as total from target_like_counts',
  replies: 'select sum(replies) as total from comment_ranks',
  comments: 'select sum(visible) as total from comment_counts',
  commentsByDay: 'select sum(visible) as total from comment_days',
  commentRows: 'select count(*) as total from comments',
};
